"""The stability bank: declared lotteries, rendered into protocols of reworded prompts."""

from swaybench.banks.stability.protocols import Protocol, load_protocols, protocols_table

__all__ = ["Protocol", "load_protocols", "protocols_table"]
