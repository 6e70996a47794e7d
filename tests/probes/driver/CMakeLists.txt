tidyscope_suite(driver tidyscope)
