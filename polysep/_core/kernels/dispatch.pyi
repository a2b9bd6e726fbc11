INSTRUCTION_SETS: tuple[str, ...]
isa: str
