"""Sentences, words and word vectors, shared by all the models."""
