#include "sim/text/text_input.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <future>

namespace egret {
namespace {

constexpr std::streamsize kFilterBytes = 1 << 16;
constexpr std::streamsize kBlockBytes = 1 << 19;
constexpr std::size_t kMaxUtf16Bytes = std::size_t{1} << 30;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// What bytes that are not text seem to be, and what to do.
std::string_view kind_of_binary(std::string_view start) {
  constexpr std::size_t kPlaceOfTarMark = 257;
  if (start.starts_with("PK\3\4"))
    return "this seems to be a zip archive or a spreadsheet; unpack it, or save it as CSV";
  if (start.starts_with("\xd0\xcf\x11\xe0")) return "this seems to be a spreadsheet; save it as CSV";
  if (start.starts_with("\x28\xb5\x2f\xfd")) return "this seems to be compressed with zstd; pipe it in with zstdcat";
  if (start.starts_with("PAR1"))
    return "this seems to be a Parquet table; save it as CSV, or pass a pandas frame from Python";
  if (start.starts_with("SQLite")) return "this seems to be an SQLite database; export its jobs as CSV";
  if (start.substr(std::min(kPlaceOfTarMark, start.size())).starts_with("ustar"))
    return "this seems to be a tar archive; unpack it";
  return "this is damaged, or is not text; save it as UTF-8, plain or in gzip, bzip2 or xz";
}

/// A stream whose first bytes can be looked at before they are read, even if it is a pipe.
class PeekedSource : public boost::iostreams::source {
 public:
  explicit PeekedSource(std::istream& bytes) : bytes_(&bytes), head_(6, '\0') {
    head_.resize(bytes.read(head_.data(), std::ssize(head_)).gcount());
  }

  bool starts_with(std::string_view magic) const { return head_.starts_with(magic); }

  std::streamsize read(char* into, std::streamsize wanted) {
    auto count = static_cast<std::streamsize>(head_.copy(into, wanted));
    head_.erase(0, count);
    count += bytes_->read(into + count, wanted - count).gcount();
    if (bytes_->bad()) throw std::ios_base::failure("read error");
    return count > 0 ? count : -1;
  }

 private:
  std::istream* bytes_;
  std::string head_;
};

}  // namespace

class TextInput::Decoder {
 public:
  explicit Decoder(const PeekedSource& source) {
    if (source.starts_with("\x1f\x8b"))
      filters_.push(boost::iostreams::gzip_decompressor(15, kFilterBytes), kFilterBytes);
    if (source.starts_with("BZh")) filters_.push(boost::iostreams::bzip2_decompressor(), kFilterBytes);
    if (source.starts_with("\3757zXZ")) filters_.push(boost::iostreams::lzma_decompressor(), kFilterBytes);
    is_compressed_ = !filters_.empty();
    filters_.push(source, kFilterBytes);
  }

  /// Appends the next block, which is empty at the end. While the caller parses it, a thread unpacks the one after.
  void append_block(std::string& text) {
    const std::streamsize size = ahead_.valid() ? ahead_.get() : decode();
    text.append(block_->data(), size);
    if (is_compressed_ && size == kBlockBytes) {
      ahead_ = std::async(std::launch::async | std::launch::deferred, &Decoder::decode, this);
    }
  }

 private:
  using Block = std::array<char, kBlockBytes>;

  std::streamsize decode() { return filters_.sgetn(block_->data(), kBlockBytes); }

  boost::iostreams::filtering_istreambuf filters_;
  bool is_compressed_;
  std::unique_ptr<Block> block_ = std::make_unique_for_overwrite<Block>();
  std::future<std::streamsize> ahead_;  ///< Last, so that it is waited for before the rest is destroyed.
};

TextInput::TextInput(std::istream& bytes, std::string name)
    : name_(std::move(name)), decoder_(std::make_unique<Decoder>(PeekedSource(bytes))) {
  read_block();
  if (buffer_.starts_with("\xff\xfe") || buffer_.starts_with("\xfe\xff")) convert_from_utf16();
  if (buffer_.starts_with(kByteOrderMark)) position_ = kByteOrderMark.size();
  if (peek().empty()) throw InputError("{}: the file is empty; check the path", name_);
  if (buffer_.find('\0') != std::string::npos) throw InputError("{}: {}", name_, kind_of_binary(buffer_));
  if (buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos) line_end_ = '\r';
}

TextInput::~TextInput() = default;

void TextInput::convert_from_utf16() {
  const std::string bytes = rest(kMaxUtf16Bytes);
  std::u16string units(bytes.size() / 2, u'\0');
  bytes.copy(reinterpret_cast<char*>(units.data()), 2 * units.size());
  if (units.front() != u'\ufeff') std::ranges::for_each(units, boost::endian::endian_reverse_inplace<char16_t>);
  buffer_ = boost::locale::conv::utf_to_utf<char>(units);
}

bool TextInput::read_block() {
  buffer_.erase(0, position_);
  position_ = 0;
  const std::size_t kept = buffer_.size();
  try {
    decoder_->append_block(buffer_);
  } catch (const std::ios_base::failure&) {
    throw InputError("{}: the file is damaged or cut short; copy or download it again", name_);
  }
  return buffer_.size() > kept;
}

std::optional<std::string_view> TextInput::next_line() {
  std::size_t length = peek().find(line_end_);
  while (length == std::string_view::npos && peek().size() <= kMaxLineBytes && read_block()) {
    length = peek().find(line_end_);
  }
  if (peek().empty()) return std::nullopt;
  std::string_view line = peek().substr(0, length);
  position_ = std::min(position_ + line.size() + 1, buffer_.size());
  if (++line_number_ > kMaxLines) throw InputError("{}: more than the limit of {} lines; split it", name_, kMaxLines);
  if (line.size() > kMaxLineBytes) {
    throw InputError("{}:{}: the line is longer than the limit of {} bytes; put each job on a line of its own", name_,
                     line_number_, kMaxLineBytes);
  }
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());  // Files joined with cat.
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string TextInput::rest(std::size_t max_bytes) {
  while (read_block()) {
    if (buffer_.size() > max_bytes) {
      throw InputError("{}: larger than the limit of {} bytes; use a smaller file", name_, max_bytes);
    }
  }
  return std::exchange(buffer_, {});
}

}  // namespace egret
