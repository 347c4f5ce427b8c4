// Three arms, and a context that says which one pays.
#include <cbandit.hpp>

#include <iostream>
#include <random>

int main() try {
    cbandit::Policy policy("auto", cbandit::Space::arms(1, 3), "seed=1");
    cbandit::Decision decision(policy.space());

    std::mt19937 generator(1);
    std::uniform_real_distribution<double> hours(0, 24);
    const int rounds = 2000;
    double total = 0;
    for (int round = 0; round < rounds; round++) {
        const double hour = hours(generator);
        policy.choose({hour}, decision);
        const double reward = decision.arm() == static_cast<size_t>(hour / 8) ? 1 : 0;
        policy.learn(decision, reward);
        total += reward;
    }
    std::cout << "mean reward " << total / rounds << ", where random play earns 0.33\n";
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
