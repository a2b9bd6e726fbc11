/* Two doubles that are loaded, scaled and added as one, whatever the width of `vec`. */
#ifndef POLYSEP_PAIR_H
#define POLYSEP_PAIR_H

#if (defined(__GNUC__) || defined(__clang__)) && !defined(LANES_PLAIN)

typedef double pair __attribute__((vector_size(16)));

static inline pair make_pair(double first, double second) { return (pair){first, second}; }
static inline double pair_item(pair p, int index) { return p[index]; }
static inline pair add_scaled(pair total, double factor, pair p) { return total + factor * p; }

#else

typedef struct { double item[2]; } pair;

static inline pair make_pair(double first, double second) {
    pair p = {{first, second}};
    return p;
}
static inline double pair_item(pair p, int index) { return p.item[index]; }
static inline pair add_scaled(pair total, double factor, pair p) {
    return make_pair(total.item[0] + factor * p.item[0], total.item[1] + factor * p.item[1]);
}

#endif
#endif
