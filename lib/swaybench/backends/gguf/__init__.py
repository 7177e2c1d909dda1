"""Local models, through llama.cpp."""
