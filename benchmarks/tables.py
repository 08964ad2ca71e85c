"""Prints Markdown tables."""


def print_row(*cells) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def format_scores(scores) -> str:
    return " / ".join(f"{score:.3f}" for score in scores)
