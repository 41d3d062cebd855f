// SPDX-License-Identifier: GPL-2.0-only
// Each block of translated code belongs to one layer. It starts by comparing
// that with the layer that is running, and calls us if they differ. No
// instruction of the guest's is added, so its clock does not move.

#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"

#include "cores.h"
#include "layers.h"

#pragma GCC diagnostic error "-Wall"

// Translated code can call only QEMU's own helpers. This borrows that of the
// instruction WRPKRU, and marks its own calls with a value that WRPKRU
// refuses.
#define OUR_CALL 0x7662612D636F6465

static struct vbasim_machine *models;
static int core_now;
// Of the running core. Translated code reads it.
static uint32_t code_now;
static uint32_t codes[MOST_CORES];

void
layers_watch(struct vbasim_machine *machine)
{
    models = machine;
}

void
layers_resume(CPUState *core)
{
    codes[core_now] = code_now;
    core_now = core->cpu_index;
    code_now = codes[core_now];
}

void
layers_read_clock(void)
{
    if (!models)
        return;
    vbasim_ran(models, core_now, code_now, cores_now());
    vbasim_read_clock(models, core_now);
}

static void
translate_entry(uint32_t code)
{
    TCGLabel *same = gen_new_label();
    TCGv_i32 running = tcg_temp_new_i32();

    tcg_gen_ld_i32(running, tcg_constant_ptr(&code_now), 0);
    tcg_gen_brcondi_i32(TCG_COND_EQ, running, (int32_t)code, same);
    tcg_temp_free_i32(running);
    gen_helper_wrpkru(cpu_env, tcg_constant_i32((int32_t)code),
                      tcg_constant_i64(OUR_CALL));
    gen_set_label(same);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker names these.
typeof(helper_wrpkru) __real_helper_wrpkru, __wrap_helper_wrpkru;
typeof(translator_loop) __real_translator_loop, __wrap_translator_loop;

void
__wrap_helper_wrpkru(CPUX86State *state, uint32_t code, uint64_t mark)
{
    if (mark != OUR_CALL || !models) {
        __real_helper_wrpkru(state, code, mark);
        return;
    }
    vbasim_ran(models, core_now, code_now, cores_now());
    code_now = code;
}

void
__wrap_translator_loop(CPUState *core, TranslationBlock *block, int most,
                       target_ulong pc, void *host_pc,
                       const TranslatorOps *ops, DisasContextBase *context)
{
    const int code =
        models && host_pc
            ? vbasim_code_at(models, pc,
                             QEMU_ALIGN_PTR_DOWN(host_pc, TARGET_PAGE_SIZE))
            : -1;

    if (code >= 0)
        translate_entry(code);
    __real_translator_loop(core, block, most, pc, host_pc, ops, context);
}
// NOLINTEND(bugprone-reserved-identifier)
