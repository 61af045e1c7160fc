"""Token counts where no provider gives one."""

_CHARACTERS_A_TOKEN = 4
_MEDIA_TOKENS = 1500
_SHORTEST_BLOB = 256
# What comes just before base64, which is not read as text -> the tokens that it stands for.
_BLOBS = {b";base64": _MEDIA_TOKENS, b'"data":': _MEDIA_TOKENS, b'ignature":': 0, b'ed_content":': 0}


def tokens_in(characters: int) -> int:
    return -(-characters // _CHARACTERS_A_TOKEN)


def request_tokens(body: bytes) -> int:
    size, media = len(body), 0
    for mark, tokens in _BLOBS.items():
        at = body.find(mark)
        while at >= 0:
            start = at + len(mark) + 2
            end = max(start, body.find(b'"', start))
            if end - start >= _SHORTEST_BLOB and body.find(b" ", start, end) < 0:
                size, media = size - (end - start), media + tokens
            at = body.find(mark, end)
    return max(1, tokens_in(size)) + media
