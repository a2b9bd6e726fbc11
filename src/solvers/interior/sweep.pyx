from libc.string cimport memcpy, memset

from ...kernels.interior cimport GRAIN
from ...runtime.arena cimport take_doubles
from ...runtime.control cimport should_stop
from ...runtime.pool cimport run_tasks, workers_for


cdef enum:
    MOST_TASKS = 64
    MOST_PART_ITEMS = 1 << 23
    MOST_STORED_ITEMS = 1 << 24
    CYCLES_PER_TASK = 20000
    CYCLES_PER_POLL = 1000000
    MEASURED_ROWS = 416


cdef struct Job:
    const Sweeper* sweeper
    const Rows* rows
    Visit visit
    void* context
    Py_ssize_t panels
    Py_ssize_t tasks
    Py_ssize_t panels_per_poll
    double* totals
    Py_ssize_t size


cdef struct Operands:
    const Py_ssize_t* index
    const double* source
    double* target


cdef inline Py_ssize_t panel_items(const Sweeper* sweeper) noexcept nogil:
    return (sweeper.problem.columns + 2) * PANEL


cdef inline Py_ssize_t worker_items(const Sweeper* sweeper) noexcept nogil:
    return panel_items(sweeper) + (sweeper.problem.columns + SPARE_COLUMNS) * PANEL


cdef inline Py_ssize_t spaced(Py_ssize_t size) noexcept nogil:
    """Whole cache lines, so that no two tasks write to one."""
    return (size + 15) // 16 * 16


cdef Sweeper new_sweeper(
    const HingeSum* problem, Py_ssize_t most_totals, Arena* arena, Control* control
) noexcept nogil:
    cdef Sweeper sweeper = Sweeper(problem, control, 0, NULL, NULL)
    cdef Py_ssize_t affordable = max(2, MOST_PART_ITEMS // max(most_totals, 1))
    sweeper.most_tasks = min(problem.rows // PANEL + 1, affordable, <Py_ssize_t> MOST_TASKS)
    sweeper.scratch = take_doubles(
        arena, min(control.threads, sweeper.most_tasks) * worker_items(&sweeper)
    )
    sweeper.parts = take_doubles(arena, (sweeper.most_tasks - 1) * spaced(most_totals))
    return sweeper


cdef void clear_rows(double* values, Py_ssize_t count, Py_ssize_t columns) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(count):
        for j in range(columns):
            values[j * PANEL + i] = 0


cdef void fetch(
    const HingeSum* problem, const Rows* rows, const Panel* panel, double* values
) noexcept nogil:
    cdef Py_ssize_t run[PANEL]
    cdef const double* cost = values + (problem.columns + 1) * PANEL
    cdef Py_ssize_t i
    if rows.index == NULL:
        for i in range(panel.count):
            run[i] = panel.first + i
        problem.fill(problem.context, run, panel.count, values)
    else:
        problem.fill(problem.context, rows.index + panel.first, panel.count, values)
    # A row without cost must not hold back a step, so it becomes padding.
    for i in range(panel.count):
        if cost[i] == 0:
            clear_rows(values + i, 1, problem.columns + 2)
    if panel.count < panel.length:
        clear_rows(values + panel.count, panel.length - panel.count, problem.columns + 2)


cdef inline double* totals_of(const Job* job, Py_ssize_t task) noexcept nogil:
    return job.sweeper.parts + (task - 1) * spaced(job.size) if task else job.totals


cdef void visit_panels(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef const Job* job = <const Job*> context
    cdef const Sweeper* sweeper = job.sweeper
    cdef Py_ssize_t columns = sweeper.problem.columns
    cdef double* values = sweeper.scratch + worker * worker_items(sweeper)
    cdef double* totals = totals_of(job, task)
    cdef Py_ssize_t at, until_poll = job.panels_per_poll
    cdef Panel panel
    panel.scratch = values + panel_items(sweeper)
    memset(totals, 0, job.size * sizeof(double))
    for at in range(task * job.panels // job.tasks, (task + 1) * job.panels // job.tasks):
        panel.first = at * PANEL
        panel.count = min(<Py_ssize_t> PANEL, job.rows.count - panel.first)
        panel.length = (panel.count + GRAIN - 1) // GRAIN * GRAIN
        if job.rows.stored != NULL:
            values = job.rows.stored + at * panel_items(sweeper)
        if job.rows.stored == NULL or job.visit == NULL:
            fetch(sweeper.problem, job.rows, &panel, values)
        if job.visit != NULL:
            panel.columns = Strip(values, columns, PANEL)
            panel.threshold = values + columns * PANEL
            panel.cost = panel.threshold + PANEL
            job.visit(job.context, &panel, totals)
        until_poll -= 1
        if until_poll == 0:
            until_poll = job.panels_per_poll
            if should_stop(sweeper.control):
                return


cdef bint sweep(
    const Sweeper* sweeper,
    const Rows* rows,
    Visit visit,
    void* context,
    double cycles,
    double* totals,
    Py_ssize_t size,
) noexcept nogil:
    cdef Job job = Job(sweeper, rows, visit, context, 0, 0, 0, totals, size)
    cdef const double* part
    cdef Py_ssize_t task, k
    if rows.stored == NULL or visit == NULL:
        cycles += 2 * sweeper.problem.columns + 6
    job.panels = (rows.count + PANEL - 1) // PANEL
    job.panels_per_poll = 1 + <Py_ssize_t> (<double> CYCLES_PER_POLL / (cycles * <double> PANEL))
    job.tasks = <Py_ssize_t> (rows.count * cycles / <double> (CYCLES_PER_TASK + 40 * size))
    job.tasks = max(1, min(job.tasks, job.panels, sweeper.most_tasks))
    if job.tasks > 2:
        job.tasks -= job.tasks % 2
    cdef int workers = workers_for(sweeper.control, job.tasks, rows.count * cycles)
    if not run_tasks(sweeper.control, workers, visit_panels, &job, job.tasks):
        return False
    for task in range(1, job.tasks if size else 0):
        part = totals_of(&job, task)
        for k in range(MAXIMA):
            totals[k] = max(totals[k], part[k])
        algebra().add_scaled(totals + MAXIMA, 1, part + MAXIMA, size - MAXIMA)
    return True


cdef bint store_rows(const Sweeper* sweeper, Rows* rows, Arena* arena) noexcept nogil:
    cdef Py_ssize_t items = (rows.count + PANEL - 1) // PANEL * panel_items(sweeper)
    cdef double unused
    rows.stored = take_doubles(arena, items) if items <= MOST_STORED_ITEMS else NULL
    return rows.stored == NULL or sweep(sweeper, rows, NULL, NULL, 0, &unused, 0)


cdef void add_squares(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const double* column
    cdef Py_ssize_t j
    for j in range(panel.columns.count):
        column = panel.columns.values + j * PANEL
        totals[MAXIMA + j] += algebra().dot(column, column, panel.length)


cdef bint measure_columns(const Sweeper* sweeper, double* squares) noexcept nogil:
    cdef Py_ssize_t j, columns = sweeper.problem.columns
    cdef Py_ssize_t index[MEASURED_ROWS]
    cdef Rows sample = Rows(&index[0], min(sweeper.problem.rows, <Py_ssize_t> MEASURED_ROWS), NULL)
    for j in range(sample.count):
        index[j] = sampled_row(j, <double> sweeper.problem.rows / sample.count)
    if not sweep(sweeper, &sample, add_squares, NULL, columns, squares, MAXIMA + columns):
        return False
    # A column that is nearly always zero can escape the sample.
    for j in range(columns):
        if squares[MAXIMA + j] == 0 and sample.count < sweeper.problem.rows:
            sample = all_rows(sweeper.problem)
            if not sweep(sweeper, &sample, add_squares, NULL, columns, squares, MAXIMA + columns):
                return False
    for j in range(columns):
        squares[j] = squares[MAXIMA + j] / max(sample.count, 1)
    return True


cdef void add_balance(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Operands* operands = <const Operands*> context
    cdef const Py_ssize_t* index = operands.index
    cdef Py_ssize_t i
    for i in range(panel.count):
        panel.scratch[i] = operands.source[index[panel.first + i] if index else panel.first + i]
    memset(panel.scratch + panel.count, 0, (panel.length - panel.count) * sizeof(double))
    add_weighted_rows(totals + MAXIMA, panel, panel.scratch, 1)


cdef bint find_balance(
    const Sweeper* sweeper, const Rows* rows, const double* multipliers, double* out
) noexcept nogil:
    cdef const HingeSum* problem = sweeper.problem
    cdef Operands operands = Operands(rows.index, multipliers, NULL)
    cdef Py_ssize_t j, columns = problem.columns
    if not sweep(sweeper, rows, add_balance, &operands, columns, out, MAXIMA + columns):
        return False
    for j in range(columns):
        out[j] = out[MAXIMA + j] - (problem.slope[j] if problem.slope else 0)
    return True


cdef void write_shortfalls(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Operands* operands = <const Operands*> context
    find_shortfalls(panel, operands.source, panel.scratch)
    memcpy(operands.target + panel.first, panel.scratch, panel.count * sizeof(double))


cdef bint list_shortfalls(
    const Sweeper* sweeper, const Rows* rows, const double* w, double* out
) noexcept nogil:
    cdef Operands operands = Operands(NULL, w, out)
    cdef double unused, cycles = 1 + 0.3 * sweeper.problem.columns
    return sweep(sweeper, rows, write_shortfalls, &operands, cycles, &unused, 0)
