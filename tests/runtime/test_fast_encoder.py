import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from parasure.runtime.engines.fast_encoder import FastEncoder, input_names
from parasure.text.tokens import PairEncoder
from parasure.training.model import forward, prepare_classifier
from parasure.training.settings import Recipe

RECIPE = Recipe(encoder="small", seed=0, epochs=1, learning_rate=1e-4, layers=2)


@pytest.mark.parametrize("encoder", ["small_deberta", "small_bert"])
@pytest.mark.parametrize("fused", [True, False])
def test_logits_and_gradients_are_those_of_transformers(encoder, fused, request):
    folder = request.getfixturevalue(encoder)
    model = prepare_classifier(folder, ["entailment", "neutral"], RECIPE).eval()
    tokenizer, fast = PairEncoder(folder, 512), FastEncoder(model, fused)
    frozen = FastEncoder(model, fused).freeze(512)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for repeats in (1, 30, 120):  # below and above the reach of DeBERTa's position buckets
        pairs = [("The gate is shut. " * repeats, "It is open."), ("Yes.", "No.")]
        batch = tokenizer.pad(tokenizer.encode(pairs))
        plain, ours = forward(model, batch), forward(model, batch, fast)
        torch.testing.assert_close(ours, plain, atol=1e-4, rtol=0)
        with torch.no_grad():
            torch.testing.assert_close(forward(model, batch, frozen), plain, atol=1e-4, rtol=0)
        gradients = [torch.autograd.grad(logits.sum(), weights) for logits in (plain, ours)]
        torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("roberta", {}),
        ("xlm-roberta", {}),
        ("electra", {"embedding_size": 16}),
        ("distilbert", {"hidden_dim": 32}),
        (
            "deberta-v2",
            {"pooler_hidden_size": 16, "relative_attention": True, "conv_kernel_size": 3},
        ),
    ],
)
def test_other_architectures_give_their_own_logits(kind, settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": 50}
    config = AutoConfig.for_model(kind, **sizes, **settings, initializer_range=0.3)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    ids, mask = torch.randint(3, 50, (2, 9)), torch.tensor([[1] * 9, [1] * 5 + [0] * 4])
    batch = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}
    inputs = {name: batch[name] for name in input_names(model)}
    torch.testing.assert_close(FastEncoder(model).freeze(9)(**inputs), model(**inputs).logits)
