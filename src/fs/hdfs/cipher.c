#include "fs/hdfs/cipher.h"

#include <openssl/evp.h>

struct Cipher {
    EVP_CIPHER_CTX *sending;
    EVP_CIPHER_CTX *receiving;
};

bool cipher_suite_parse(const char *name, CipherSuite *suite, GError **error)
{
    *suite = g_str_equal(name, "AES/CTR/NoPadding")   ? PB__TRANSFER_STEP__CIPHER__SUITE__AES_CTR
             : g_str_equal(name, "SM4/CTR/NoPadding") ? PB__TRANSFER_STEP__CIPHER__SUITE__SM4_CTR
                                                      : CIPHER_SUITE_NONE;
    return *suite != CIPHER_SUITE_NONE || *name == '\0' ||
           fail(error, ERROR_CONFIG,
                "\"%.100s\" is neither AES/CTR/NoPadding nor SM4/CTR/NoPadding", name);
}

/* The DataNode chooses the key's size. */
static const EVP_CIPHER *find_algorithm(CipherSuite suite, size_t key_size)
{
    g_autofree char *aes = g_strdup_printf("aes-%zu-ctr", 8 * key_size);
    const EVP_CIPHER *algorithm =
        EVP_get_cipherbyname(suite == PB__TRANSFER_STEP__CIPHER__SUITE__AES_CTR ? aes : "sm4-ctr");
    return algorithm != NULL && (size_t)EVP_CIPHER_key_length(algorithm) == key_size ? algorithm
                                                                                     : NULL;
}

static bool begin(EVP_CIPHER_CTX *context, CipherSuite suite, Blob wrapped_key, Blob iv,
                  SaslLayer *layer, GError **error)
{
    g_autoptr(GByteArray) key = g_byte_array_new();
    if (!layer->unwrap(layer, wrapped_key, key, error)) {
        return false;
    }
    const EVP_CIPHER *algorithm = find_algorithm(suite, key->len);
    return (algorithm != NULL && (size_t)EVP_CIPHER_iv_length(algorithm) == iv.len &&
            EVP_EncryptInit_ex(context, algorithm, NULL, key->data, iv.data) == 1) ||
           fail(error, ERROR_INVALID,
                "its cipher cannot be used with a key of %u bytes and an IV of %zu", key->len,
                iv.len);
}

Cipher *cipher_new(const Pb__TransferStep__Cipher *answer, SaslLayer *layer, GError **error)
{
    g_autoptr(Cipher) cipher = g_new(Cipher, 1);
    *cipher = (Cipher){EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_new()};
    bool begun =
        begin(cipher->sending, answer->suite, answer->in_key, answer->in_iv, layer, error) &&
        begin(cipher->receiving, answer->suite, answer->out_key, answer->out_iv, layer, error);
    return begun ? g_steal_pointer(&cipher) : NULL;
}

void cipher_free(Cipher *cipher)
{
    if (cipher != NULL) {
        EVP_CIPHER_CTX_free(cipher->sending);
        EVP_CIPHER_CTX_free(cipher->receiving);
        g_free(cipher);
    }
}

/* In counter mode, to decrypt is to encrypt again. */
static void apply(EVP_CIPHER_CTX *context, uint8_t *bytes, size_t size)
{
    int done = 0;
    if (size > INT_MAX || EVP_EncryptUpdate(context, bytes, &done, bytes, (int)size) != 1) {
        g_error("OpenSSL cannot encrypt %zu bytes", size);
    }
}

void cipher_encrypt(Cipher *cipher, uint8_t *bytes, size_t size)
{
    apply(cipher->sending, bytes, size);
}

void cipher_decrypt(Cipher *cipher, uint8_t *bytes, size_t size)
{
    apply(cipher->receiving, bytes, size);
}
