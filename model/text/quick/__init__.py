"""HabNet over word vectors on a CPU, without PyTorch. `network/` defines what it computes."""
