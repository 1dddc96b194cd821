"""A pretrained encoder from Hugging Face or from a folder, and its conversion to a stored one."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from pilah.errors import InputError
from pilah.models.encoders.network import attention, device
from pilah.models.encoders.stored import TextEncoder, Weights, cached_revision

_LONGEST_CAUSE = 200


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A network of the transformers library, with its tokenizer."""

    name: str
    revision: str | None
    """The commit of its repository. A folder has none."""
    network: Any
    tokenizer: Tokenizer

    @classmethod
    def load(cls, name: str, revision: str | None, most_tokens: int) -> Self:
        """Read or download the encoder. None of its repository's own code is run."""
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        with loading(name):
            tokenizer = AutoTokenizer.from_pretrained(name, **options)
            network, report = AutoModel.from_pretrained(
                name, attn_implementation=attention(), output_loading_info=True, **options
            )
            if network.config.is_encoder_decoder:
                raise ValueError("it has a decoder too")
            if missing := sorted(k for k in report["missing_keys"] if not k.startswith("pooler.")):
                raise ValueError(f"it lacks weights, such as {missing[0]}")
            if len(tokenizer) <= len(tokenizer.all_special_tokens):
                raise ValueError("it lacks its tokenizer's files")
            return cls.of(name, revision, network.float().to(device()), tokenizer, most_tokens)

    @classmethod
    def of(
        cls, name: str, revision: str | None, network: Any, tokenizer: Any, most_tokens: int
    ) -> Self:
        """Wrap a loaded network and tokenizer. Longer texts are cut to their first tokens."""
        if getattr(network, "pooler", None) is not None:
            network.pooler = None
        positions = getattr(network.config, "max_position_embeddings", math.inf)
        # RoBERTa and its kin number their positions from two.
        positions -= 2 * hasattr(getattr(network, "embeddings", None), "padding_idx")
        own = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        own.no_padding()
        own.enable_truncation(int(min(most_tokens, positions)))
        return cls(name, revision or cached_revision(name), network.eval(), own)

    @cached_property
    def layers(self) -> list[Any]:
        """Its transformer blocks, from the input up."""
        lists = (one for one in self.network.modules() if isinstance(one, torch.nn.ModuleList))
        return list(max(lists, key=len, default=[self.network]))

    def digest(self) -> str:
        """A hash of the start of each tensor, which tells one set of weights from another."""
        starts = [tensor.detach().flatten()[:256] for tensor in self.network.parameters()]
        return hashlib.sha256(torch.cat(starts).cpu().numpy().tobytes()).hexdigest()[:16]

    def stored(self) -> TextEncoder:
        """The encoder as it is now. Its table of words has its own file, for others to share."""
        table, tensors = self.network.get_input_embeddings().weight, self.network.state_dict()
        words = {k: v for k, v in tensors.items() if v.data_ptr() == table.data_ptr()}
        rest = {name: tensor for name, tensor in tensors.items() if name not in words}
        weights = tuple(Weights(as_safetensors(part)) for part in (words, rest))
        config = self.network.config.to_json_string()
        return TextEncoder(self.name, self.revision, config, self.tokenizer.to_str(), weights)


def as_safetensors(tensors: Mapping[str, torch.Tensor]) -> bytes:
    """The tensors in half precision, which is all that a trained network needs."""
    halved = {k: v.half() if v.is_floating_point() else v for k, v in tensors.items()}
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in halved.items()})


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep the library quiet while it loads an encoder, and turn its errors into one message."""
    verbosity, shows_progress = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:_LONGEST_CAUSE]
        raise InputError(
            f"Could not load the encoder {name!r} ({cause}). Check its name and your connection, "
            "or search with another --encoder."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if shows_progress:
            logging.enable_progress_bar()
