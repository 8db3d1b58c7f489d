"""The families whose tokenizer was written in Python, and is the fast one since transformers 5."""

WORD_PIECE = (
    "Bert ConvBert DistilBert Electra Funnel LayoutLM LayoutLMv2 Lxmert MPNet MobileBert Splinter "
    "SqueezeBert"
).split()
BYTE_PAIR = "Bart CLIP CodeGen Deberta GPT2 Herbert LED Longformer Mvp OpenAIGPT Roberta".split()
SENTENCE_PIECE = (
    "Albert Barthez BigBird DebertaV2 FNet LayoutXLM Llama MBart Pegasus Reformer RemBert T5 XGLM "
    "XLMRoberta XLNet"
).split()
NOW_FAST = (*WORD_PIECE, *BYTE_PAIR, *SENTENCE_PIECE, "Camembert", "MBart50", "Nllb", "Blenderbot")


def family_of(name: str) -> str:
    """`Bert` for `transformers.BertTokenizerFast`. The Python class that remains has none."""
    if name.endswith("Legacy"):
        return ""
    return name.rpartition(".")[2].rpartition("Tokenizer")[0]
