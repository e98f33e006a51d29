import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file whose name says nothing of its format."""

    def write(content, name="export"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
