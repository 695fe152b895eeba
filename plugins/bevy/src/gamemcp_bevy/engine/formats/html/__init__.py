"""A world as one web page. It holds the world as GLB, and fetches only three.js."""
