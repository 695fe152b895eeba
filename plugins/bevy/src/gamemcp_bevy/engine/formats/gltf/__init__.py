"""glTF 2.0, in and out.

A model is kept as one self-contained .glb (`copying`). From that come the triangles that physics needs (`reading`),
the copy that Bevy's loader draws (`drawing`), and its share of an export (`writing`).
"""
