// The parts of the standard library that are compiled, or that reach the system.
#include <atomic>
#include <barrier>
#include <charconv>
#include <chrono>
#include <complex>
#include <cxxabi.h>
#include <filesystem>
#include <format>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <semaphore>
#include <sstream>
#include <thread>

namespace fs = std::filesystem;
using namespace std::chrono_literals;

static void text() {
  int number;
  double real;
  std::string word;
  std::cin >> number >> real >> word;
  std::cout << std::hex << std::setw(6) << number << ' ' << std::scientific << real << ' ' << std::quoted(word) << std::dec << '\n';
  std::cout << std::format("{:*^7} {:#x} {} {:.3e} {}\n", "é", 255, 0.1, 12345.678L, static_cast<__int128>(1) << 100);
  std::cout << std::format("{:%F %a}\n", std::chrono::sys_days{std::chrono::year{2100} / 3 / 1});
  std::cout << std::regex_replace("ann=1, bob=22", std::regex(R"((\w+)=(\d+))"), "$2:$1") << '\n';
  try { std::regex("(open"); } catch (const std::regex_error &e) { std::cout << "regex " << (e.code() == std::regex_constants::error_paren) << '\n'; }
  try { (void)std::stoi("x"); } catch (const std::invalid_argument &e) { std::cout << e.what() << '\n'; }
  std::cout << std::defaultfloat << std::complex(1., 2.) * std::complex(3., 4.) << ' ' << std::mt19937()() << '\n';
  std::cout << abi::__cxa_demangle(typeid(std::pair<int, char *>).name(), nullptr, nullptr, nullptr) << '\n';
}

static void files() {
  fs::create_directories("top/inner");
  std::ofstream("top/inner/a.txt") << "twelve bytes";
  fs::copy("top/inner/a.txt", "top/b.txt");
  fs::create_symlink("inner/a.txt", "top/link");
  std::map<fs::path, bool> found;
  for (auto &entry : fs::recursive_directory_iterator("top")) found[entry.path()] = entry.is_regular_file();
  for (auto &[path, regular] : found) std::cout << path << ' ' << regular << '\n';
  std::cout << std::ifstream("top/b.txt").rdbuf() << ' ' << fs::file_size("top/link") << ' ' << fs::relative("top/link") << '\n';
  auto when = fs::last_write_time("top/b.txt") - 24h;
  fs::last_write_time("top/b.txt", when);
  std::cout << (fs::last_write_time("top/b.txt") == when) << ' ' << fs::remove_all("top") << '\n';
  try { (void)fs::file_size("top"); } catch (const fs::filesystem_error &e) { std::cout << e.code().message() << '\n'; }
}

static void threads() {
  std::atomic<int> turn = 0;
  std::atomic<long long> wide = 0;
  std::binary_semaphore start(0);
  std::barrier meeting(2);
  auto other = std::async(std::launch::async, [&] {
    start.acquire();
    turn.wait(0);
    std::this_thread::sleep_for(5ms);
    wide = 1LL << 40;
    wide.notify_one();
    meeting.arrive_and_wait();
    throw std::runtime_error("from a thread");
  });
  auto before = std::chrono::steady_clock::now();
  bool waiting = other.wait_for(5ms) == std::future_status::timeout;
  start.release();
  std::this_thread::sleep_for(5ms);
  turn = 1;
  turn.notify_all();
  wide.wait(0);
  meeting.arrive_and_wait();
  try { other.get(); } catch (const std::exception &e) { std::cout << e.what() << '\n'; }
  std::random_device entropy;
  std::cout << waiting << (std::chrono::steady_clock::now() - before >= 15ms) << (entropy() != entropy() || entropy() != entropy()) << '\n';
}

int main() {
  text();
  files();
  threads();
}
