# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A page is also installed under each other name in its NAME section that has no file.
file(GLOB pages CONFIGURE_DEPENDS *.[37])
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

foreach(page IN LISTS pages)
	cmake_path(GET page FILENAME file)
	string(REGEX MATCH ".$" section ${file})
	set(folder ${CMAKE_INSTALL_MANDIR}/man${section})
	install(FILES ${page} DESTINATION ${folder})

	file(READ ${page} text)
	string(REGEX MATCH "\\.SH NAME\n[a-z0-9_, \n]*" names "${text}")
	string(REGEX MATCHALL "[a-z][a-z0-9_]*" names "${names}")
	foreach(name IN LISTS names)
		if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.${section})
			set(alias ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
			file(WRITE ${alias} ".so man${section}/${file}\n")
			install(FILES ${alias} DESTINATION ${folder})
		endif()
	endforeach()
endforeach()
