"""Reading and writing files as the original does, byte for byte."""
