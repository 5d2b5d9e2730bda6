"""Files of an unfinished job that carry a checksum, so that damage never passes for data."""

import xxhash

from parasure.storage.places import Place

_MARKER = b"\n#xxh3:"
_CHECKSUM_BYTES = len(_MARKER) + 32


def write_checked(file: Place, content: bytes) -> None:
    """Write the content, followed by a checksum of it and of the file's name."""
    file.write(content + _checksum(file, content))


def read_checked(file: Place) -> bytes | None:
    """Return the file's content, or None if the file is missing or fails its checksum.

    Resume state of version 1 has no checksums, so a file without one is returned as it is. Callers
    parse it or check its size, which fails if it was cut short or its marker was damaged.
    """
    if file.kind() is None:
        return None
    stored = file.read()
    content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    if not checksum.startswith(_MARKER):
        return stored
    return content if checksum == _checksum(file, content) else None


def _checksum(file: Place, content: bytes) -> bytes:
    digest = xxhash.xxh3_128(ascii(file.name).encode())
    digest.update(content)
    return _MARKER + digest.hexdigest().encode()
