// Bids the price less MARGIN, which the tests define on a line before this one.
#include <cstdio>

int main() {
    for (int price; std::scanf("%d", &price) == 1;) {
        std::printf("%d\n", price - (MARGIN));
        std::fflush(stdout);
    }
}
