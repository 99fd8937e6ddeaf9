import pytest

from distdt.data.reading import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def read(content, target="y", *, name="table.csv", like=None, labels=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(**options)
        return read_table(tmp_path / name, options, target=target, like=like, labels=labels)

    return read


@pytest.fixture
def column(read):
    """Read cells as the column `x` of a file."""

    def column(cells, separator=",", **options):
        lines = [f"x{separator}k{separator}y"]
        lines += [f'"{cell}"{separator}k{separator}a' for cell in cells]
        return read("\n".join(lines), **options).table.to_pydict().get("x")

    return column
