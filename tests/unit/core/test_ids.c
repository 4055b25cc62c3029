#include "core/ids.h"
#include "test.h"

TEST(ids, text_survives_a_round_trip)
{
    const char *texts[] = {"container_1700000000000_0001_01_000001",
                           "container_e03_1700000000000_12345_100_1234567"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        ContainerId id;
        g_assert_true(container_id_parse(texts[i], &id, NULL));
        IdText text = container_id_text(id);
        g_assert_cmpstr(text.text, ==, texts[i]);

        AttemptId attempt;
        g_assert_true(attempt_id_parse(attempt_id_text(id.attempt).text, &attempt, NULL));
        g_assert_true(attempt_id_equal(&attempt, &id.attempt));
        AppId app;
        g_assert_true(app_id_parse(app_id_text(attempt.app).text, &app, NULL));
        g_assert_true(app_id_equal(&app, &attempt.app));
    }
}

TEST(ids, the_epoch_sits_above_bit_40)
{
    ContainerId id;
    g_assert_true(container_id_parse("container_e02_5_0001_01_000007", &id, NULL));
    g_assert_cmpint(id.number, ==, (INT64_C(2) << 40) + 7);
}

TEST(ids, malformed_text_is_refused)
{
    const char *texts[] = {"",
                           "application",
                           "application_1",
                           "application_1_",
                           "application_1_-2",
                           "application_1_2_",
                           "application_ 1_2",
                           "application_1_2147483648",
                           "application_99999999999999999999_1",
                           "appattempt_1_2_3"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        AppId id;
        g_assert_false(app_id_parse(texts[i], &id, &error));
        g_assert_error(error, WEFT_ERROR, ERROR_INVALID);
    }
}
