// What the rules conclude.
#pragma once

#include "cudadoctor/facts/record.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE };
DEFINE_NAMES(severity, "error", "warning", "note");

enum confidence { CONFIDENCE_CONFIRMED, CONFIDENCE_LIKELY, CONFIDENCE_POSSIBLE };
DEFINE_NAMES(confidence, "confirmed", "likely", "possible");

enum subject_kind { SUBJECT_MACHINE, SUBJECT_GPU, SUBJECT_FILE, SUBJECT_CALL };
DEFINE_NAMES(subject_kind, "machine", "gpu", "file", "call");

// Who must do what: a script drains a node for a broken card, and not for a user's variable.
enum action { ACTION_NONE, ACTION_USER, ACTION_ADMIN, ACTION_REBOOT, ACTION_RESET, ACTION_REPLACE };
DEFINE_NAMES(action, "none", "user", "admin", "reboot", "reset", "replace");

struct fix {
    const char *text;
    const char *command; // to paste into a shell, or NULL
};

struct finding {
    const char *id;
    enum severity severity;
    enum confidence confidence;
    enum subject_kind subject_kind;
    const char *subject;
    const char *summary;
    struct strings evidence;
    const char *meaning; // what the user's programs will see, or NULL
    enum action action;
    LIST(struct fix) fixes;

    // For the engine, which fills them in from the rule's row. A rule may change them.
    const struct rule *rule;
    const char *check;           // the id of the check that this finding marks
    unsigned breaks;             // the capabilities that it takes away
    const struct device *device; // from this device alone, or from the machine if NULL
    bool covers_twins; // and from those of its architecture, which then need no finding of their own
};

enum check_status { CHECK_PASS, CHECK_WARN, CHECK_FAIL, CHECK_SKIP };
DEFINE_NAMES(check_status, "pass", "warn", "fail", "skip");

struct check {
    const char *id;
    const char *label;
    enum check_status status;
    const char *detail;
    const char *blocked_by; // the id of the finding that kept it from running, or NULL
    bool is_minor;          // people see it only with --verbose
};

struct diagnosis {
    LIST(struct finding) findings; // errors, warnings, notes; among each, the root cause first
    LIST(struct check) checks;
};

// Whether the fault is in the user's program or its build, and not in the machine or its environment.
bool blames_the_program(const struct finding *finding);
size_t count_findings(const struct diagnosis *diagnosis, enum severity severity);
