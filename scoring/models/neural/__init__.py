"""The "neural" model: a pretrained encoder, a phone recognizer and a scoring network."""
