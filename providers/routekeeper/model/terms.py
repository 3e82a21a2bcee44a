"""Holds the parts of an error's advice that differ between engines."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EngineTerms:
    """Gives neutral wording, which each front end replaces with its engine's own."""

    if_ours: str = "If it is yours under an old name, declare it under that name."
    warning: str = ""  # goes before a warning, unless the engine shows every message as one
    take_over: str = "ask to replace it"
    delete_adopted: str = "delete_adopted"
    timeout: str = "the timeout"
    refresh: str = "A refresh"
    region: str = "the region"
    placement: str = "Give the resource the region and the credentials that its old provider had."
    table_in_use: str = "Move what uses it to another table and run again, or declare it again."
