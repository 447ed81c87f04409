"""The sizes beyond which input is refused."""

MAX_MAP_SIDE_CELLS = 4096
MAX_FILE_BYTES = 2**29  # of one that is read whole
MAX_HEIGHT_CELLS = 10_000.0
MAX_AGENTS = 50_000
MAX_AGENT_ID = 2**31 - 1
MAX_TEAM = 65_535
MAX_QUEUED_ORDERS = 256  # of one agent
MAX_AGENT_SIZE_CELLS = 3
MIN_SPEED, MAX_SPEED = 0.1, 40.0  # cells a second; a step takes at least one tick
MAX_ROUTE_POINTS = 100_000
MAX_MARKS = 64  # of one order
MAX_SECONDS = 10_000_000.0  # ticks are 32-bit
MAX_REGION_CELLS = 2**20  # of one area, fence or edit
MAX_DOCUMENTS, MAX_DOCUMENT_BYTES = 1024, 2**20
MAX_PROPS = 20_000
MAX_ERRAND_CELLS = 256
MAX_STROKES = 256  # of one drawing
MAX_FRAME_BYTES = 32 * 2**20
MAX_GUEST_FRAME_BYTES = 10 * 2**20  # from the holder of a join file; it fits the largest region
