"""Tiny vectors, encoders and past venues, so that training needs no download."""

import csv
import random

import torch

PRAISE = ["excellent", "novel", "convincing", "clear"]
BLAME = ["poor", "flawed", "unconvincing", "confusing"]
PARTS = ["method", "writing", "evaluation", "analysis", "proof", "motivation"]
FILLER = "This paper is about a model that is trained with the usual data and not more."
WORDS = sorted({*PRAISE, *BLAME, *PARTS, *FILLER.lower().rstrip(".").split(), "."})


def review_text(praises, blames, seed=0):
    dice = random.Random(seed)
    verdicts = dice.choices(PRAISE, k=praises) + dice.choices(BLAME, k=blames)
    sentences = [f"The {dice.choice(PARTS)} is {verdict}." for verdict in verdicts]
    dice.shuffle(sentences)
    return " ".join([FILLER, *sentences])


def write_past_venue(path, papers=90, seed=0):
    """A plain table in which each sentence of praise is worth one point, give or take."""
    dice = random.Random(seed)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["submission_id", "rating", "text", "decision"])
        for paper in range(papers):
            quality = dice.randint(1, 7)
            for _ in range(3):
                praises = quality + dice.randint(-1, 1)
                text = review_text(praises, 8 - praises, dice.random())
                rating = praises + dice.randint(1, 2)
                table.writerow([f"p{paper}", rating, text, "Accept" if quality > 5 else "Reject"])
    return path


def write_glove(path, width=16):
    dice = random.Random(0)
    lines = (" ".join([word, *(f"{dice.gauss():.3f}" for _ in range(width))]) for word in WORDS)
    path.write_text("\n".join(lines))
    return path


def write_encoder(folder, **config):
    """A BERT with random weights, and a vocabulary of whole words and the plural's s."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    marks = "[PAD]", "[UNK]", "[CLS]", "[SEP]"
    vocabulary = {word: index for index, word in enumerate([*marks, "##s", *WORDS])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    shape = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **sizes, **config)
    BertModel(shape).save_pretrained(folder)
    return folder
