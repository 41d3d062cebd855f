// SPDX-License-Identifier: GPL-2.0-only

// Linked into fio, so that vbasim can ask how fio reads a job file. It runs on
// the user's machine, and starts no job. VBASIM_FIO_READER is one of these:
//
//   sections  the path of each file, and each section with its options after
//             `include` and ${VARIABLE}; fio is not given these to interpret,
//             and needs --parse-only
//   jobs      what each job will do
//
// The standard output ends with a JSON object, whose "answer" is an array.

#include "workloads/fio/reader.h"

#include <sys/stat.h>

#include "fio.h"

#include "json.h"
#include "parse.h"

enum
{
    MOST_FILES = 64,
    LARGEST_FILE = 1 << 20,
};

// NOLINTBEGIN(bugprone-reserved-identifier): the linker names these.
int __real_fio_options_parse(struct thread_data *td, char **lines, int count);
FILE *__real_fopen64(const char *path, const char *mode);
// NOLINTEND(bugprone-reserved-identifier)

static struct json_array *
answer(void)
{
    static struct json_array *array;
    return array ?: (array = json_create_array());
}

static bool
is_asked_for(const char *what)
{
    return strcmp(getenv("VBASIM_FIO_READER") ?: "", what) == 0;
}

static struct json_array *
add_array(struct json_object *object, const char *name)
{
    struct json_array *array = json_create_array();
    json_object_add_value_array(object, name, array);
    return array;
}

// An option has the name that fio's manual lists first.
static void
list_option(struct json_array *options, const char *line)
{
    char *name = fio_option_dup_subs(line);
    if (!name)
        exit(1);
    char *value = strchr(name, '=');
    if (value) {
        *value++ = '\0';
        strip_blank_front(&value);
    }
    strip_blank_end(name);
    const struct fio_option *known = find_option(fio_options, name);
    struct json_object *option = json_create_object();
    json_object_add_value_string(option, "name", known ? known->name : name);
    json_object_add_value_int(option, "has_value", value != NULL);
    json_object_add_value_string(option, "value", value);
    json_object_add_value_string(option, "line", line);
    json_array_add_value_object(options, option);
    free(name);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
int
__wrap_fio_options_parse(struct thread_data *td, char **lines, int count)
{
    if (!is_asked_for("sections"))
        return __real_fio_options_parse(td, lines, count);
    struct json_object *section = json_create_object();
    json_object_add_value_string(section, "name",
                                 td->thread_number ? td->o.name : "global");
    struct json_array *options = add_array(section, "options");
    for (int i = 0; i < count; ++i)
        list_option(options, lines[i]);
    json_array_add_value_object(answer(), section);
    return 0;
}

// fio would take a byte order mark for text, and would follow a file that
// includes itself for ever.
FILE *
__wrap_fopen64(const char *path, const char *mode)
{
    static int opened;
    struct stat status;
    if (!is_asked_for("sections"))
        return __real_fopen64(path, mode);
    if (++opened > MOST_FILES ||
        (stat(path, &status) == 0 &&
         (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE))) {
        log_err("%s: a job may have %d plain files, of up to %d bytes each\n",
                path, MOST_FILES, LARGEST_FILE);
        exit(1);
    }
    json_array_add_value_string(answer(), path);
    FILE *file = __real_fopen64(path, mode);
    char start[3] = "";
    if (file && (fread(start, sizeof start, 1, file) != 1 ||
                 memcmp(start, "\xEF\xBB\xBF", sizeof start) != 0))
        rewind(file);
    return file;
}
// NOLINTEND(bugprone-reserved-identifier)

static uint64_t
start_of(const struct thread_data *td)
{
    return td->o.start_offset + td->subjob_number * td->o.offset_increment;
}

// The size that a file must have, or 0 if the job takes it as it finds it.
static uint64_t
size_of_file(const struct thread_data *td)
{
    const struct thread_options *o = &td->o;
    if (o->file_size_low)
        return o->file_size_high ?: o->file_size_low;
    if (!o->size || o->start_offset_percent || o->offset_increment_percent)
        return 0;
    const uint64_t share = o->size / o->nr_files;
    return start_of(td) + share +
           (o->size % o->nr_files ? td_min_bs((struct thread_data *)td) : 0);
}

static uint64_t
rate_of(const struct thread_data *td)
{
    const bool is_used[] = {td_read(td), td_write(td), td_trim(td)};
    uint64_t rate = 0;
    for_each_rw_ddir(ddir)
    {
        if (!is_used[ddir])
            continue;
        if (!td->rate_bps[ddir])
            return 0;
        rate += td->rate_bps[ddir] / td->o.min_bs[ddir];
    }
    return rate;
}

static struct json_object *
describe(struct thread_data *td)
{
    const struct thread_options *o = &td->o;
    const struct
    {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"group", td->groupid},
        {"is_copy", td->subjob_number > 0},
        {"is_reported", o->stats},
        {"is_thread", o->use_thread},
        {"is_direct", o->odirect},
        {"waits_for_all", o->stonewall},
        {"writes", td_write(td)},
        {"reads", td_read(td)},
        {"verifies_only", o->verify_only},
        {"makes_files", o->create_on_open || o->file_append ||
                            o->fill_device || !o->overwrite},
        {"is_offloaded", o->io_submit_mode == IO_MODE_OFFLOAD},
        {"is_zoned", o->zone_mode == ZONE_MODE_ZBD},
        {"is_time_based", o->time_based},
        {"depth", td_ioengine_flagged(td, FIO_SYNCIO) ? 1 : o->iodepth},
        {"block_bytes", (td_min_bs(td) + td_max_bs(td)) / 2},
        {"start", start_of(td)},
        {"file_bytes", size_of_file(td)},
        {"io_bytes", o->io_size ?: o->size},
        {"ios", o->number_ios},
        {"loops", o->loops},
        {"rate", rate_of(td)},
        {"runtime_us", o->timeout},
        {"ramp_us", o->ramp_time},
        {"delay_us", o->start_delay},
    };
    struct json_object *job = json_create_object();
    for (size_t i = 0; i < FIO_ARRAY_SIZE(numbers); ++i)
        json_object_add_value_int(job, numbers[i].name,
                                  (long long)numbers[i].value);
    json_object_add_value_string(job, "name", o->name);
    json_object_add_value_string(job, "waits_for", o->wait_for);
    struct json_array *files = add_array(job, "files");
    for (unsigned i = 0; i < td->files_index; ++i)
        json_array_add_value_string(files, td->files[i]->file_name);
    return job;
}

void
reader_finish(void)
{
    if (!is_asked_for("sections") && !is_asked_for("jobs"))
        return;
    for (unsigned i = 0; i < thread_number; ++i)
        json_array_add_value_object(answer(), describe(tnumber_to_td(i)));
    struct json_object *all = json_create_object();
    json_object_add_value_array(all, "answer", answer());
    struct buf_output text;
    buf_output_init(&text);
    json_print_object(all, &text);
    fwrite(text.buf, text.buflen, 1, stdout);
    exit(0);
}
