"""The parts that pages are made of. A module's layout is in the .kv file of the same name."""

from pathlib import Path

from kivy.lang import Builder


def load_layout(module_file: str) -> None:
    Builder.load_file(str(Path(module_file).with_suffix(".kv")))
