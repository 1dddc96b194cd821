"""Pretrained text encoders such as BERT: loading them, fine-tuning them, and keeping their weights.

Only `network`, `pretrained` and `training` import PyTorch, which belongs to the embeddings extra.
"""
