tidyscope_suite(report tidyscope_report tidyscope_test_stacks PkgConfig::ZLIB)
target_sources(report_tests PRIVATE sample.c)
