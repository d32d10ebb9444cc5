#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "server/access/tls.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

const unsigned char* Unsigned(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::shared_ptr<EVP_PKEY> DeriveKey(std::string_view secret) {
  constexpr std::string_view kPurpose = "orrery: mutual TLS between pods";
  std::array<unsigned char, 32> seed{};
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), Unsigned(kPurpose),
           kPurpose.size(), seed.data(), nullptr) == nullptr) {
    return nullptr;
  }
  return {EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()),
          EVP_PKEY_free};
}

// Every field is fixed and Ed25519 is deterministic, so one key always gives the same certificate.
std::shared_ptr<X509> SelfSigned(EVP_PKEY* key) {
  const std::shared_ptr<X509> certificate(X509_new(), X509_free);
  X509* const x509 = certificate.get();
  const std::string host = std::string("DNS:") + Tls::kPodName;
  const std::shared_ptr<X509_EXTENSION> hosts(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, host.c_str()),
      X509_EXTENSION_free);
  const bool made = x509 != nullptr && hosts && X509_set_version(x509, X509_VERSION_3) == 1 &&
                    ASN1_INTEGER_set(X509_get_serialNumber(x509), 1) == 1 &&
                    ASN1_TIME_set_string_X509(X509_getm_notBefore(x509), "19700101000000Z") == 1 &&
                    ASN1_TIME_set_string_X509(X509_getm_notAfter(x509), "99991231235959Z") == 1 &&
                    X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                                               Unsigned(Tls::kPodName), -1, -1, 0) == 1 &&
                    X509_set_issuer_name(x509, X509_get_subject_name(x509)) == 1 &&
                    X509_add_ext(x509, hosts.get(), -1) == 1 && X509_set_pubkey(x509, key) == 1 &&
                    X509_sign(x509, key, nullptr) > 0;
  return made ? certificate : nullptr;
}

// What `write` puts into a BIO.
template <typename Write>
std::string Written(Write write) {
  const std::shared_ptr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  write(memory.get());
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &data));
  return {data, size};
}

}  // namespace

absl::StatusOr<Tls> Tls::FromKey(std::string_view secret) {
  if (secret.size() < kMinKeyBytes) {
    return InvalidArgument("INVALID_KEY",
                           "the key has %d bytes, and needs %d; `openssl rand -hex 32` makes one",
                           secret.size(), kMinKeyBytes);
  }
  const std::shared_ptr<EVP_PKEY> key = DeriveKey(secret);
  const std::shared_ptr<X509> certificate = key ? SelfSigned(key.get()) : nullptr;
  if (!certificate) {
    return Unavailable("INVALID_TLS", "this OpenSSL cannot make an Ed25519 certificate");
  }
  return Tls{
      .certificate_pem = Written([&](BIO* to) { PEM_write_bio_X509(to, certificate.get()); }),
      .key_pem = Written([&](BIO* to) {
        PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
      }),
      .mutual = true};
}

}  // namespace orrery::server
