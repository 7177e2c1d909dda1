"""Does a model hold the same position in every language?"""
