"""Curated entries that cannot be held to one kind and severity, by the reason why."""

# What happens depends on what lies in memory that the kernel should not have touched.
FOREIGN_MEMORY = """
    adaptive_max_pool1d-144065 adaptive_max_pool1d-876593 adaptive_max_pool2d-46ba6c
    adaptive_max_pool2d-df3ca7 adaptive_max_pool1d-1bf5c1 adaptive_max_pool2d-7084be
    adaptive_max_pool3d-b47aac addmm-b13d58 advanced_getitem-8a4ac0 advanced_setitem-1c51db
    advanced_setitem-a22b36 gammainc-075d35 gammainc-96e5c0 gammainc-c2e353 gammaincc-11c4ba
    gammaincc-1b4b6f index_fill-cffe75 index_put-8d7699 index_put-feec19 linear_layer-52e982
    median-500a73 nanmedian-cbcece narrow-52aa97 narrow-abc8f7 nll_loss-b6649a take-8d25ad
    unique_consecutive-3b81a5 unique_consecutive-8b4953 advanced_setitem-4641e9
    advanced_setitem-5359a0 advanced_setitem-8c9365 linear-987257 tensordot-177efb
    unique_all-f14ff4 unique_inverse-26d4c3 max_pool2d_with_indices-10fedb
    median_with_indices-c12f8b nanmedian_with_indices-b54cd3 nanmedian_with_indices-e61642
    adaptive_max_pool3d_with_indices-2c4ccc max_pool2d_with_indices-483e3d
    lstsq-f3f08b lstsq-b2e68d lstsq-d81790 lstsq-388a09 nll_loss-328165
    max_pool1d_with_indices-839c9e nanmedian_with_indices-a56359 masked_select-cedcb0
    bmm-5561e4 adaptive_max_pool2d-3d4e2e adaptive_max_pool3d-350df8 program-773e4d
    unsorted_segment_mean-ad579f avg_pool2d-112bfa count_nonzero-357911 mean-c83325
"""
# OneFlow returns before its kernel runs, so a negative size may be accepted or may kill it first.
RACES = """
    empty-4286a7 empty-a70bde eye-09fe19 eye-5d1720 full-7c7a7b full-cc4944 linspace-21314c
    linspace-f02436 logspace-afa7cb logspace-b7c981 ones-5ef779 ones-ffb728 zeros-439566
    zeros-61ed0d randperm-406a39 normal-76b07d randint-21e65d randint-62990f new_empty-1841ca
    new_full-786f4b new_ones-289256 uniform-2393cd
"""
# The processor picks the kernel, as MKL does for Intel and for AMD, or the width of a vector.
# For eig, the build of LAPACK that SciPy brings does.
PROCESSOR = """
    det-195f5c linear-bc2285 linear-bf5812 tensordot-f5c9d9
    unique_counts-395a3b program-26e320 program-56ce04 eig-77705c eigvals-4882f2
    eigvals-998c51 eigvals-a2b004 conv2d-32e5d6 adaptive_max_pool2d-159050
    adaptive_max_pool2d-56ff3c adaptive_max_pool2d-7737ba eigvalsh-a96254 eigvalsh-12acda
    eig-477f17
"""
UNSTEADY = frozenset(f"{FOREIGN_MEMORY} {RACES} {PROCESSOR}".split())
