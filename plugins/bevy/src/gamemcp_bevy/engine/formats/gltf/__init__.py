"""glTF 2.0, in and out.

Mesh libraries keep a file's geometry but drop its lights, round its colours to bytes and follow any path that it
names, so the little of the format that a world needs is handled here.
"""
