"""Stated limits. Input past one is refused before any work starts."""

MIB = 1024 * 1024

MAX_ATTEMPTS = 100_000
#: A bundle as it is sent, compressed.
MAX_BUNDLE_BYTES = 512 * MIB
MAX_UNPACKED_BYTES = 4096 * MIB
MAX_BUNDLE_FILES = 200_000
#: Any API request but a bundle.
MAX_REQUEST_BYTES = 64 * MIB
#: One file, or one standard input, between an eval body and its sandbox.
MAX_FILE_BYTES = 512 * MIB
MAX_NAME_LENGTH = 200
#: What one try can add to the run's output. A longer line keeps its head and tail.
MAX_LOG_LINES = 10_000
MAX_LINE_LENGTH = 8_000
MAX_CHECKS = 10_000
