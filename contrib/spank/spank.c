/* Slurm's `srun --roster`: gives each task what `roster exec` does.
 *
 * Slurm may drain a node on which a plugin's hook fails, so there none returns a failure. All the
 * work is done in the task's own process, which can simply end. */
#include <roster/roster.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

SPANK_PLUGIN(roster, 1)

typedef enum {
  OFF,
  ON,
  BIND,
  OWN_GPUS,
  PIN_THREADS,
  OWN_GPUS_AND_PIN_THREADS,
  MALFORMED,
  NOT_CHOSEN
} mode;
#define CHOICES "off, on, bind, own-gpus, pin-threads or own-gpus,pin-threads"

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): callbacks get no context */
static mode users_choice = NOT_CHOSEN;

static mode mode_named(const char* word) {
  static const char* const names[MALFORMED] = {"off",      "on",          "bind",
                                               "own-gpus", "pin-threads", "own-gpus,pin-threads"};
  mode found = OFF;
  while (found < MALFORMED && strcasecmp(word, names[found]) != 0) ++found;
  return found;
}

static int take_option(int value, const char* word, int remote) {
  (void)value;
  /* Slurm passes a missing value on to the nodes in either of these two ways. */
  const bool is_bare = word == NULL || *word == '\0' || strcmp(word, "(null)") == 0;
  users_choice = is_bare ? ON : mode_named(word);
  if (users_choice != MALFORMED || remote) return ESPANK_SUCCESS;
  slurm_error("--roster takes " CHOICES);
  return -1;
}

static mode sites_choice(int count, char** words) {
  static const char key[] = "default=";
  mode chosen = OFF;
  for (int i = 0; i < count && chosen != MALFORMED; ++i) {
    const bool has_key = strncmp(words[i], key, sizeof key - 1) == 0;
    chosen = has_key ? mode_named(words[i] + sizeof key - 1) : MALFORMED;
  }
  return chosen;
}

int slurm_spank_init(spank_t spank, int count, char** words) {
  static struct spank_option option = {
      "roster",
      "off|on|bind|own-gpus|pin-threads",
      "Give each task RANK, MASTER_ADDR and the rest; with bind, also its own cores",
      2,
      0,
      take_option};
  if (spank_context() == S_CTX_LOCAL && sites_choice(count, words) == MALFORMED)
    slurm_error("roster: plugstack.conf is ignored, since it takes only default=" CHOICES);
  (void)spank_option_register(spank, &option);
  return ESPANK_SUCCESS;
}

/* An MPI launcher starts its daemons with srun, and all its ranks would inherit what those get.
 * The tasks of `roster run` get their variables and CPUs from its record. */
static bool is_launchers_step(spank_t spank) {
  static const char* const daemons[] = {
      "orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy", NULL};
  int count = 0;
  char** words = NULL;
  if (spank_get_item(spank, S_JOB_ARGV, &count, &words) != ESPANK_SUCCESS || count < 1)
    return false;
  const char* slash = strrchr(words[0], '/');
  const char* program = slash != NULL ? slash + 1 : words[0];
  for (const char* const* name = daemons; *name != NULL; ++name) {
    if (strcmp(program, *name) == 0) return true;
  }
  return count > 1 && strcmp(program, "roster") == 0 && strcmp(words[1], "task") == 0;
}

/* Not the batch script, salloc's shell or the extern step. */
static bool is_users_step(spank_t spank) {
  uint32_t step = 0;
  return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS &&
         step <= SLURM_MAX_NORMAL_STEP_ID && !is_launchers_step(spank);
}

/* A hook's failure would not stop the task of an optional plugin. */
static void fail_task(const char* reason) {
  (void)dprintf(STDERR_FILENO, "roster: %s\nroster: --roster=off starts tasks without roster\n",
                reason);
  _exit(1);
}

static void check(roster_status status) {
  if (status != ROSTER_OK) fail_task(roster_last_error());
}

static roster_job* open_job(spank_t spank) {
  char** environment = NULL;
  uid_t user = 0;
  gid_t group = 0;
  gid_t* groups = NULL;
  int group_count = 0;
  if (spank_get_item(spank, S_JOB_ENV, &environment) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_UID, &user) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_GID, &group) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS)
    fail_task("Slurm does not tell this task's user and variables");
  roster_options* options = NULL;
  roster_job* job = NULL;
  check(roster_options_create(&options));
  check(roster_options_set_environment(options, (const char* const*)environment));
  check(roster_options_set_user(options, user, group, groups, group_count));
  check(roster_job_open(options, 0, &job));
  roster_options_destroy(options);
  return job;
}

static void set_variable(void* spank, const char* name, const char* value) {
  if ((value != NULL ? spank_setenv(spank, name, value, 1) : spank_unsetenv(spank, name)) !=
      ESPANK_SUCCESS)
    fail_task("Slurm does not let roster set this task's variables");
}

static void prepare_task(spank_t spank, roster_job* job, mode chosen) {
  const char* misplaced = NULL;
  check(roster_job_get_text(job, "misplaced", &misplaced));
  if (misplaced != NULL) fail_task(misplaced);
  check(roster_job_variables(job, NULL, set_variable, spank));
  static const unsigned flags[MALFORMED] = {
      [ON] = ROSTER_BIND_PART_ONLY,
      [OWN_GPUS] = ROSTER_BIND_OWN_GPUS,
      [PIN_THREADS] = ROSTER_BIND_PIN_THREADS,
      [OWN_GPUS_AND_PIN_THREADS] = ROSTER_BIND_OWN_GPUS | ROSTER_BIND_PIN_THREADS};
  check(roster_job_bind(job, flags[chosen], set_variable, spank));
  for (int64_t i = 0; roster_job_warning(job, i) != NULL; ++i)
    (void)dprintf(STDERR_FILENO, "roster: warning: %s\n", roster_job_warning(job, i));
}

/* No other hook sees the task's rank, its own GPUs and Slurm's binding. */
int slurm_spank_task_init(spank_t spank, int count, char** words) {
  const bool by_site = users_choice == NOT_CHOSEN;
  const mode chosen = by_site ? sites_choice(count, words) : users_choice;
  if (chosen == OFF || (by_site && chosen == MALFORMED) || !is_users_step(spank))
    return ESPANK_SUCCESS;
  if (chosen == MALFORMED) fail_task("--roster takes " CHOICES);
  roster_job* job = open_job(spank);
  /* The shell of `srun --pty` has no rank, and gets nothing unasked. */
  int64_t rank = 0;
  if (by_site) check(roster_job_get_number(job, "rank", &rank));
  if (rank != ROSTER_UNKNOWN) prepare_task(spank, job, chosen);
  roster_job_destroy(job);
  return ESPANK_SUCCESS;
}
