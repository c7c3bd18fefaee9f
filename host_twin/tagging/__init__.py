"""The second opinion: a frozen pretrained backbone, and a small head that names what it hears."""
