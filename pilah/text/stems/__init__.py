"""Stemming: Sastrawi for Indonesian and Porter for English."""
