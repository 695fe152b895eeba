"""What the tools that pull, push, build and restore do, step by step."""
