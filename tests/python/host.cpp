/* Serves the shop's policy as a C++ program would. Each line of the input is a store (0 if it is
 * missing), whether the visitor is a member, an age (0 if it is missing) and a version. */
#include <cbandit.hpp>

#include <iomanip>
#include <iostream>

int main(int argc, char **argv) try {
    const auto policy = cbandit::Policy::load_file(argc > 1 ? argv[1] : "");
    cbandit::Decision decision(policy.space());
    cbandit::Record visitor;
    int64_t store = 0;
    bool member = false;
    double age = 0;
    for (std::string version; std::cin >> store >> member >> age >> version;) {
        visitor.clear().add_category("version", version).add_boolean("member", member);
        if (store > 0) {
            visitor.add_integer("store", store);
        }
        if (age > 0) {
            visitor.set_number("age", age);
        }
        decision.offer_context(visitor);
        policy.exploit(cbandit::offered_context(), decision);
        std::cout << policy.label(decision.arm()) << ' ' << std::setprecision(17)
                  << policy.predict(decision).mean << '\n';
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
