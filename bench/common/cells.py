"""How every benchmark writes its figures."""


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def markdown(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
