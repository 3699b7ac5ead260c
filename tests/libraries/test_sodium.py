"""libraries/sodium.ffi, used well and misused."""

import base64
import hashlib
import hmac

from ownership.hosts import in_each_host, in_python
from ownership.scenario import raises

TEXT = b"meet at the canal"


@in_python
def test_hashes_agree_with_python(sodium):
    key = sodium.generichash_keygen()
    for name in ("sha256", "sha512"):
        state = getattr(sodium, f"hash_{name}_init")()
        for byte in TEXT:
            getattr(state, f"hash_{name}_update")([byte])
        wanted = hashlib.new(name, TEXT).digest()
        assert getattr(state, f"hash_{name}_final")() == wanted
        assert getattr(sodium, f"hash_{name}")(TEXT) == wanted
        assert getattr(sodium, f"auth_hmac{name}")(TEXT, key) == hmac.digest(key, TEXT, name)
    state = sodium.generichash_init(key, 20)
    state.generichash_update(TEXT)
    assert state.generichash_final(20) == hashlib.blake2b(TEXT, key=key, digest_size=20).digest()
    assert sodium.generichash(64, TEXT, None) == hashlib.blake2b(TEXT).digest()
    for size in range(5):
        text = sodium.bin2base64(key[:size], sodium.base64_VARIANT_URLSAFE)
        assert text == base64.urlsafe_b64encode(key[:size]).decode()
        assert sodium.base642bin(text, sodium.base64_VARIANT_URLSAFE) == key[:size]


@in_each_host
def test_what_libsodium_would_abort_on_raises(sodium):
    with raises("ValueError", "requires"):
        sodium.bin2base64(TEXT, 2)
    with raises("ValueError", "requires"):
        sodium.base642bin("AA==", 9)
    state = sodium.generichash_init(None, 32)
    with raises("ValueError", "requires"):
        state.generichash_final(0)
    assert state.generichash_final(32) == sodium.generichash(32, b"", None)
    with raises("ClosedError"):
        state.generichash_update(TEXT)
    with raises("StatusError"):
        sodium.generichash(32, TEXT, b"k" * 65)
    with raises("StatusError", "hexadecimal"):
        sodium.hex2bin("abc")
    with raises("ValueError", "requires"):
        sodium.memcmp(b"ab", b"a")


@in_each_host
def test_a_secret_box_opens_only_whole_and_with_its_key(sodium):
    key, nonce = sodium.secretbox_keygen(), sodium.randombytes_buf(sodium.secretbox_NONCEBYTES)
    for data in [b"", TEXT]:
        sealed = sodium.secretbox_easy(data, nonce, key)
        assert sodium.secretbox_open_easy(sealed, nonce, key) == data
    for forged in [b"", b"short", sealed + b"!"]:
        with raises("StatusError", "forged"):
            sodium.secretbox_open_easy(forged, nonce, key)
        with raises("StatusError", "forged"):
            sodium.aead_xchacha20poly1305_ietf_decrypt(forged, None, nonce, key)
    with raises("ValueError", "key", "32"):
        sodium.secretbox_easy(TEXT, nonce, b"short")
    sealed = sodium.aead_xchacha20poly1305_ietf_encrypt(TEXT, b"to", nonce, key)
    assert sodium.aead_xchacha20poly1305_ietf_decrypt(sealed, b"to", nonce, key) == TEXT
    with raises("StatusError", "forged"):
        sodium.aead_xchacha20poly1305_ietf_decrypt(sealed, None, nonce, key)


@in_each_host
def test_a_stream_is_read_only_in_order(sodium):
    key, final = b"k" * 32, sodium.secretstream_xchacha20poly1305_TAG_FINAL
    writer, header = sodium.secretstream_xchacha20poly1305_init_push(key)
    first = writer.secretstream_xchacha20poly1305_push(TEXT, None, 0)
    last = writer.secretstream_xchacha20poly1305_push(b"", None, final)
    reader = sodium.secretstream_xchacha20poly1305_init_pull(header, key)
    for wrong in [last, b"short"]:
        with raises("StatusError", "forged"):
            reader.secretstream_xchacha20poly1305_pull(wrong, None)
    assert reader.secretstream_xchacha20poly1305_pull(first, None) == (TEXT, 0)
    assert reader.secretstream_xchacha20poly1305_pull(last, None) == (b"", final)
    with raises("TypeError"):
        sodium.secretstream_xchacha20poly1305_push(reader, TEXT, None, 0)


@in_each_host
def test_two_parties_exchange_boxes_and_keys(sodium):
    hers, her_secret = sodium.box_keypair()
    his, his_secret = sodium.box_keypair()
    sealed = sodium.box_easy(TEXT, b"n" * 24, his, her_secret)
    assert sodium.box_open_easy(sealed, b"n" * 24, hers, his_secret) == TEXT
    assert sodium.box_seal_open(sodium.box_seal(TEXT, his), his, his_secret) == TEXT
    with raises("StatusError", "forged"):
        sodium.box_seal_open(TEXT, his, his_secret)
    receiving, sending = sodium.kx_client_session_keys(hers, her_secret, his)
    assert sodium.kx_server_session_keys(his, his_secret, hers) == (sending, receiving)
    assert len(sodium.kdf_derive_from_key(40, 1, b"8 bytes!", sending)) == 40
    with raises("StatusError", "weak"):
        sodium.scalarmult(her_secret, b"\0" * 32)


@in_each_host
def test_a_signature_holds_for_its_message_alone(sodium):
    public_key, secret_key = sodium.sign_keypair()
    assert sodium.sign_open(sodium.sign(TEXT, secret_key), public_key) == TEXT
    with raises("StatusError", "forged"):
        sodium.sign_open(TEXT, public_key)
    signer, checker = sodium.sign_init(), sodium.sign_init()
    signer.sign_update(TEXT)
    checker.sign_update(TEXT)
    signature = signer.sign_final_create(secret_key)
    checker.sign_final_verify(signature, public_key)
    with raises("StatusError", "forged"):
        sodium.sign_verify_detached(signature, TEXT, public_key)


@in_each_host
def test_a_password_is_stored_and_verified(sodium):
    memory = sodium.pwhash_MEMLIMIT_MIN
    stored = sodium.pwhash_str("sésame", 1, memory)
    sodium.pwhash_str_verify(stored, "sésame")
    assert sodium.pwhash_str_needs_rehash(stored, 2, memory) == 1
    for hashed in [stored, "", "$argon2id$"]:
        with raises("StatusError", "wrong password"):
            sodium.pwhash_str_verify(hashed, "sesame")
    assert len(sodium.pwhash(32, "", b"s" * 16, 1, memory, sodium.pwhash_ALG_DEFAULT)) == 32
    with raises("StatusError", "Invalid"):
        sodium.pwhash(32, "", b"s" * 16, 1, memory, 99)


@in_each_host
def test_base64_has_no_digit_outside_ascii(sodium):
    for variant in [1, 3, 5, 7]:
        for text in ["éé", "AAé"]:
            with raises("StatusError", "not Base64") as failure:
                sodium.base642bin(text, variant)
            assert failure.code == -1
        for data in [b"", b"\xff", b"\0\xff", b"\xff\xff\xff"]:
            assert sodium.base642bin(sodium.bin2base64(data, variant), variant) == data
