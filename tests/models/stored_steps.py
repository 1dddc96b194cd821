import json

from pilah.models.persistence.codec import Decoder, Encoder


def reloaded(value):
    """A part of a model, after it has been saved and loaded."""
    encoder = Encoder()
    text = json.dumps(encoder.encode(value))
    return Decoder(encoder.members.__getitem__, ()).decode(json.loads(text))
