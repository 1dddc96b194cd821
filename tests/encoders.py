"""A tiny untrained BERT in a folder, and texts that it can learn in a second."""

import numpy as np
import pandas as pd

WORDS = [f"kata{letter}{vowel}" for letter in "bcdfghjklmnp" for vowel in "aiueo"]
CUES = {"label": ["demam", "makan", "vaksin"], "mood": ["senang", "sedih"]}


def cued(rows=200, seed=0):
    """Each text holds its classes' names among other words. A tenth of the labels are wrong."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.choice(cues, rows) for name, cues in CUES.items()})
    texts = [
        " ".join(random.permutation([*cues, *random.choice(WORDS, 5)])) for cues in frame.values
    ]
    for name, cues in CUES.items():
        frame[name] = frame[name].where(random.random(rows) > 0.1, random.choice(cues, rows))
        frame[name] = frame[name].str.upper().str[::-1]
    return frame.assign(text=texts)


def tiny_bert(folder, seed=0):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", *WORDS, *CUES["label"], *CUES["mood"]]
    tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    sizes = {"hidden_size": 48, "intermediate_size": 48, "max_position_embeddings": 32}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=2, num_attention_heads=2, **sizes)
    torch.manual_seed(seed)
    network = BertModel(config)
    # As after pretraining, a word's own vector stands out from that of its position.
    torch.nn.init.normal_(network.get_input_embeddings().weight)
    network.save_pretrained(folder)
    wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]")
    wrapped.save_pretrained(folder)
    return str(folder)
