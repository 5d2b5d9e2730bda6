"""Models with random weights and the real ones' shapes, for a machine that has no network."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

_SPECIAL = {"pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]", "cls_token": "[CLS]"}
# Width, heads and layers.
SHAPES = {"base": (768, 12, 12), "xsmall": (384, 6, 12), "tiny": (64, 2, 2)}


def train_tokenizer(texts: list[str]) -> transformers.PreTrainedTokenizerFast:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    special = list(_SPECIAL.values())
    trainer = trainers.UnigramTrainer(
        vocab_size=16_000, special_tokens=special, unk_token="[UNK]", show_progress=False
    )
    tokenizer.train_from_iterator([*texts, "[same] [near] [conflict] [time]"], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[(token, special.index(token)) for token in ("[CLS]", "[SEP]")],
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="[SEP]", model_max_length=512, **_SPECIAL
    )


def write_classifier(
    kind: str, shape: str, tokenizer: transformers.PreTrainedTokenizerFast, folder: Path
) -> Path:
    """Write a `bert` or `deberta-v2` model that has an NLI model's outputs, and says neutral."""
    width, heads, layers = SHAPES[shape]
    deberta_v3 = {
        "relative_attention": True,
        "position_buckets": 256,
        "position_biased_input": False,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pooler_hidden_size": width,
    }
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=4 * width,
        num_attention_heads=heads,
        num_hidden_layers=layers,
        id2label=dict(enumerate(("contradiction", "entailment", "neutral"))),
        **(deberta_v3 if kind == "deberta-v2" else {}),
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    model.classifier.bias.data[-1] = 2
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_t5(tokenizer: transformers.PreTrainedTokenizerFast, folder: Path) -> Path:
    width, heads, layers = SHAPES["tiny"]
    config = transformers.T5Config(
        vocab_size=len(tokenizer),
        d_model=width,
        d_ff=4 * width,
        num_heads=heads,
        num_layers=layers,
        decoder_start_token_id=0,
    )
    torch.manual_seed(0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
