#include <gtest/gtest.h>

TEST(Sums, Adds) { EXPECT_EQ(2 + 2, 4); }

TEST(Sums, Subtracts) { EXPECT_EQ(2 - 2, 0); }

TEST(Sums, IsWrong) { EXPECT_EQ(2 + 2, 5) << "<as planned>"; }
