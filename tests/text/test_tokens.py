import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from tokenizers.processors import RobertaProcessing
from transformers import AutoTokenizer

from parasure.common.errors import ModelError
from parasure.runtime.engines.batching import compute_logits
from parasure.text import tokens
from parasure.text.normalise import canonical_pair, normalise
from parasure.text.tokens import PairEncoder


@pytest.mark.parametrize(
    ("given_text", "typed"),
    [
        ("It doesn 't cost $ 2.5 million , does it ?", "It doesn't cost $2.5 million, does it?"),
        ("They do n't run ( or walk ) at 9 : 30 .", "They don't run (or walk) at 9:30."),
        ('She called it " a mess " , twice .', 'She called it "a mess", twice.'),
        ("The song `` Low Tide '' sold 5 % more .", 'The song "Low Tide" sold 5% more.'),
        ('It is over , " the coach said .', 'It is over," the coach said.'),
        ('The coach said , " We lost .', 'The coach said, "We lost.'),
        ("The farmers ' R & D budget is O 'Hara 's .", "The farmers' R&D budget is O'Hara's."),
        (" Two\u00a0 spaces\tand a\nbreak\u200b. ", "Two spaces and a break."),
        ("\u201cIt\u2019s cafe\u0301 time\u201d", '"It\'s café time"'),
    ],
)
def test_tokenised_and_untidy_text_becomes_typed_text(given_text, typed):
    assert normalise(given_text) == typed
    assert normalise(typed) == typed


@pytest.mark.parametrize(
    "text",
    [
        "It fell .5 percent on .NET.",
        "10² is not 102.",
        "Steps 1, 200 and -3.",
        "Press 's' now.",
        "It is called 'T-Rex'.",
        "The players' T-shirts and bosses' re-election.",
        "你好。",
    ],
)
def test_normalising_keeps_the_meaning(text):
    assert normalise(text) == text


@given(st.text(" \"'`.,$(sn1:-", max_size=20), st.text(max_size=20))
def test_order_and_extra_spaces_never_change_a_pair(first, second):
    spaced = " " + first.replace(" ", " \u00a0") + "\t"
    assert canonical_pair(first, second) == canonical_pair(second, spaced)


@pytest.mark.parametrize("model", ["small_bert", "small_deberta"])
@pytest.mark.parametrize("sizes", [(2, 3), (3, 60), (60, 3), (50, 60), (14, 15), (15, 15)])
def test_encoding_and_truncation_match_transformers(model, sizes, request):
    folder = request.getfixturevalue(model)
    pair = (" ".join(["red"] * sizes[0]), " ".join(["blue"] * sizes[1]))
    (ours,) = PairEncoder(folder, 32).encode_in_order([pair])
    theirs = AutoTokenizer.from_pretrained(folder)(
        *pair, truncation=True, max_length=32, return_token_type_ids=True
    )
    assert (list(ours.ids), list(ours.segments)) == (theirs["input_ids"], theirs["token_type_ids"])
    assert ours.truncated == (sum(sizes) + 3 > 32)


@pytest.mark.parametrize("model", ["small_bert", "small_deberta", None])
def test_tokenising_by_word_gives_the_tokenizers_own_ids(model, request, tmp_path, monkeypatch):
    monkeypatch.setattr("parasure.text.tokens._MAX_CACHED_CHARACTERS", 50)
    if model is None:  # like RoBERTa's, which tells a first word from a later one
        other = ByteLevelBPETokenizer()
        other.train_from_iterator(["a red a red"] * 9, show_progress=False)
        other.post_processor = RobertaProcessing(("</s>", 1), ("<s>", 0), add_prefix_space=False)
        other.save(str(tmp_path / "tokenizer.json"))
        (tmp_path / "config.json").write_text("{}")
    folder = request.getfixturevalue(model) if model else tmp_path
    encoder, whole = PairEncoder(folder, 999), Tokenizer.from_file(str(folder / "tokenizer.json"))
    whole.no_padding()
    whole.no_truncation()
    whole.encode_special_tokens = True
    assert tokens._treats_words_apart(whole) == (model is not None)
    pieces = [*"aB.'1 \u0301\u00a8\u2581\u200d\u0600\ufffd你é", " ", " ", "red", "[UNK]", "x" * 101]
    sentences = st.lists(st.sampled_from(pieces), max_size=12).map("".join)

    @given(st.lists(st.tuples(sentences, sentences), max_size=8))
    def check(pairs):
        theirs = whole.encode_batch([canonical_pair(*pair) for pair in pairs])
        ours = [(list(pair.ids), list(pair.segments)) for pair in encoder.encode(pairs)]
        assert ours == [(pair.ids, pair.type_ids) for pair in theirs]

    check()


def test_a_special_token_in_a_sentence_is_text(small_bert):
    (pair,) = PairEncoder(small_bert, 32).encode([("one [SEP] two", "three")])
    assert pair.ids.count(pair.ids[-1]) == 2


def test_a_logit_that_is_not_finite_stops_the_work(small_bert):
    encoder = PairEncoder(small_bert, 32)
    with pytest.raises(ModelError, match="not a finite number"):
        compute_logits(lambda _: np.array([[0, np.nan]]), encoder, encoder.encode([("a", "b")]), 2)
