#include "server/access/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "server/access/secret_file.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

std::shared_ptr<BIO> ReaderOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

// OpenSSL would otherwise ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

absl::Status UseChain(SSL_CTX* context, const std::string& pem) {
  const std::shared_ptr<BIO> reader = ReaderOf(pem);
  const auto next = [&] {
    return std::shared_ptr<X509>(PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr),
                                 X509_free);
  };
  const std::shared_ptr<X509> own = next();
  if (!own) {
    return InvalidArgument("INVALID_TLS",
                           "it holds no certificate; give PEM, which has a BEGIN CERTIFICATE line");
  }
  bool usable = SSL_CTX_use_certificate(context, own.get()) == 1;
  for (auto issuer = next(); issuer && usable; issuer = next()) {
    usable = SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  }
  if (usable) return absl::OkStatus();
  const char* const cause = ERR_reason_error_string(ERR_peek_last_error());
  return InvalidArgument("INVALID_TLS", "OpenSSL refuses it: %s", cause != nullptr ? cause : "");
}

absl::Status UseKey(SSL_CTX* context, const std::string& pem) {
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(ReaderOf(pem).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  if (!key) {
    return InvalidArgument("INVALID_TLS", "it holds no private key in PEM without a password");
  }
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return InvalidArgument("INVALID_TLS", "it is not the key of --tls-cert's first certificate");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tls> Tls::Load(const Files& files) {
  Tls tls;
  if (files.certificate.empty() && files.key.empty()) return tls;
  if (files.certificate.empty() || files.key.empty()) {
    return InvalidArgument("INVALID_TLS", "give both --tls-cert and --tls-key, or neither");
  }
  ORRERY_ASSIGN_OR_RETURN(tls.certificate_pem, ReadSecretFile("--tls-cert", files.certificate));
  ORRERY_ASSIGN_OR_RETURN(tls.key_pem, ReadSecretFile("--tls-key", files.key));

  tls.context.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = tls.context.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  ORRERY_RETURN_IF_ERROR(
      Within("--tls-cert " + Quoted(files.certificate), UseChain(context, tls.certificate_pem)));
  ORRERY_RETURN_IF_ERROR(Within("--tls-key " + Quoted(files.key), UseKey(context, tls.key_pem)));
  ERR_clear_error();  // Reading to the end of the chain leaves one.
  return tls;
}

absl::Status RenewableTls::Load(const Tls::Files& files) {
  ORRERY_ASSIGN_OR_RETURN(Tls loaded, Tls::Load(files));
  const std::lock_guard lock(mutex_);
  tls_ = std::make_shared<Tls>(std::move(loaded));
  return absl::OkStatus();
}

}  // namespace orrery::server
