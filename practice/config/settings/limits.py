"""Resource limits per request or WebSocket, and per server. See docs/limits.md."""

from practice.config.environment import get_positive_integer

# Maximum size of one take's audio, whether uploaded or streamed. A take of the maximum duration
# fits as a 48 kHz WAV file.
UPLOAD_MAX_BYTES = 40_000_000
# Raise Django's limit on form fields: the teacher's review form posts one field per mispronounced
# phone, and a long text has thousands of phones.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 6000
SOCKET_MAX_MESSAGE_BYTES = 256 * 1024
CLIENT_IDLE_SECONDS = get_positive_integer("HARDOP_IDLE_SECONDS", 30)
SOCKET_RECHECK_SECONDS = 5.0

# Maximum number of takes in progress on one server; the default suits two CPU cores. Anonymous
# users may use half of this limit and of MAX_CONCURRENT_AUDIO_BYTES, so that the other half is
# reserved for signed-in users.
MAX_CONCURRENT_TAKES = get_positive_integer("HARDOP_TAKES_AT_ONCE", 120)
# Maximum total audio size of the takes in progress. The default holds 30 takes of the maximum
# duration, six minutes.
MAX_CONCURRENT_AUDIO_BYTES = get_positive_integer("HARDOP_AUDIO_MEGABYTES", 1200) * 1_000_000
MAX_CONCURRENT_TAKES_PER_ACCOUNT = 10
MAX_CONCURRENT_TAKES_PER_ADDRESS = 40
# New takes are rejected while a queued take has waited this long for a scoring thread.
SCORING_MAX_DELAY_SECONDS = 3.0
